# Datasette, showing a small library. To serve one: python -m tests.examples.apps datasette 8001
name: Search a table
url: ${DATASETTE}
env: {DATASETTE: "http://127.0.0.1:8001/"}
steps:
  - Tap "books"
  - Verify "3 rows" is visible
  - Type "Austen" into id:_search
  - Press Enter
  - Verify the screen contains "2 rows where search matches"
  - Select "Sort by year" in id:sort_by
  - Tick "descending"
  - Tap "Apply"
  - Verify the screen contains "sorted by year descending"
  - Scroll down until "Emma"
  - Verify "Emma" below "Persuasion" is visible
  - Verify "Frankenstein" is not visible
