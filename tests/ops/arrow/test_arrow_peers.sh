#!/usr/bin/env bash
# Exchanges Arrow streams with pyarrow and DuckDB. It runs peers.py with $ARROW_PYTHON, or else
# with python3.
# shellcheck source=tests/support/support.sh
source "$(dirname "$0")/../../support/support.sh"
python=${ARROW_PYTHON:-python3}
"$python" -c 'import pyarrow.parquet, duckdb' 2>/dev/null ||
    skip "$python lacks pyarrow or duckdb; set ARROW_PYTHON to one that has them"
LD_LIBRARY_PATH=$build "$python" "$(dirname "$0")/peers.py"
