#!/bin/bash
# Usage: topwords.sh [N] < text
export LC_ALL=C
tr -cs 'A-Za-z' '\n' | tr 'A-Z' 'a-z' | sort | uniq -c | sort -k1,1nr -k2,2 |
    while read -r count word; do
        [ "${#word}" -ge 3 ] && printf '%-12s%4d\n' "$word" "$count"
    done | head -n "${1:-5}"
