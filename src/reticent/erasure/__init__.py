"""`erase`, and the ledger that keeps erased people from coming back."""
