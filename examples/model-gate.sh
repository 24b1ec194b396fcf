#!/bin/sh
# A job for CI. It trains a model, and fails if an erased person trained it or if it gives away who did.
# It needs train.csv and test.csv, and the variables TARGET, ID, MODEL and MAX_LEAK. The first run of `reticent erase`
# makes erased.ledger and erased.key. Keep that key among the CI's secrets, and publish model/share alone.
set -eu

reticent train train.csv --target "$TARGET" --id "$ID" --key erased.key --model "$MODEL" --seed 1 -o model --overwrite
reticent forget model --ledger erased.ledger --key erased.key --check
reticent audit train.csv --target "$TARGET" --person "$ID" --model model/share/model.skops --test test.csv \
    --max-leak "$MAX_LEAK" --seed 1 --report audit.html --overwrite --json >audit.json ||
    { echo "The audit has failed. See audit.html and audit.json."; exit 1; }

if grep -q '"stores_rows": true' audit.json; then
    echo "The model's file holds its training rows, whatever its leak."
    exit 1
fi
