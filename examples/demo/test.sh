# shellcheck shell=bash source-path=SCRIPTDIR
. ./calendar.sh

failures=0

# expect YEAR MONTH DAYS
expect() {
  local days
  days=$(days_in_month "$1" "$2")
  if [ "$days" != "$3" ]; then
    echo "FAIL: month $2 of $1 has $3 days, not $days"
    failures=$((failures + 1))
  fi
}

expect 2023 1 31
expect 2023 2 28
expect 2024 2 29
expect 2024 4 30
expect 1900 2 28
expect 2000 2 29
expect 2100 2 28

[ "$failures" = 0 ] && echo "All checks passed."
