# The scripted model that `rein demo` plays on examples/demo when no other is configured.
- id: sandbox
  append:
    optionalFor: [replay]
- insert:
    - id: llm-replay
      config:
        delay: 250ms
        replies:
          - text: I'll run the test first, to see how it fails.
            calls:
              - {name: bash, arguments: {command: bash test.sh}}
          - text: Only the years that end in 00 are wrong. I'll find where that is decided.
            calls:
              - {name: grep, arguments: {pattern: is_leap_year}}
              - {name: read, arguments: {file_path: calendar.sh}}
          - text: A year that ends in 00 is a leap year only if 400 divides it, and that rule is missing.
            calls:
              - name: edit
                arguments:
                  file_path: calendar.sh
                  old_string: ((year % 4 == 0))
                  new_string: ((year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)))
          - calls:
              - {name: bash, arguments: {command: bash test.sh}}
          - text: >-
              is_leap_year in calendar.sh counted every fourth year as a leap year, so February had
              29 days in 1900 and 2100. I added the century rule, and bash test.sh now passes.
