"""LightGBM's and XGBoost's own files and boosters, as scikit-learn estimators with the settings that trained them."""
