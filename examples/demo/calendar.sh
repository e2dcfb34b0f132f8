# shellcheck shell=bash

is_leap_year() {
  local year=$1
  ((year % 4 == 0))
}

# days_in_month YEAR MONTH
days_in_month() {
  case $2 in
    2) if is_leap_year "$1"; then echo 29; else echo 28; fi ;;
    4 | 6 | 9 | 11) echo 30 ;;
    *) echo 31 ;;
  esac
}
