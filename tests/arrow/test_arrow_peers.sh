#!/usr/bin/env bash
# Runs peers.py with $ARROW_PYTHON, or else python3.
python=${ARROW_PYTHON:-python3}
if ! "$python" -c 'import pyarrow.parquet, duckdb' 2>/dev/null; then
    echo "skipped: $python lacks pyarrow or duckdb; set ARROW_PYTHON to one that has them"
    exit 77
fi
LD_LIBRARY_PATH=$(realpath "$1") exec "$python" "$(dirname "$0")/peers.py"
