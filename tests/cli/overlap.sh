#!/bin/bash
# The end-to-end run whose upload goes beside its work.
# shellcheck source=tests/cli/common.sh
. "$(dirname "$0")/common.sh"

overlapped_gram() {
    sweeps "$1" run gram --backend "$build/tests/overlapping.so" --axis n=20 --axis k=1001 --precision f64 --variant tuned
}

test_the_overlapped_time_is_marked() {
    overlapped_gram 0
    every '.status == "ok" and .time.overlapped and .time.pieces == 1 and .marks == []'
}

test_a_strip_that_never_arrives_is_wrong() {
    LATE=1 overlapped_gram 1
    every '.status == "wrong" and (.error.message | contains("with the upload beside the work"))'
}

test_a_backend_may_decline() {
    DECLINE=1 overlapped_gram 0
    every '.status == "ok" and (.time.overlapped | not) and .time.end_to_end_s >= .time.upload_s'
}

"test_$2"
