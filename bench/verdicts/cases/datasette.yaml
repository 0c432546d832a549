# Datasette, opened at a table of eight books with five to a page, and broken from outside.
- name: dropped-query
  kind: dead button
  defect: The search term never reaches the server
  seed: [{at: GET /library/books, request: [_search=Austen, _search=]}]
  task: Search the books for "Austen", and check that only her books are listed.
  journey: &searching |
    Search for Austen
      Type "Austen" into id:_search
      Press Enter
    Her 2 books are found, and Frankenstein is not
      Verify the screen contains "2 rows"
      Verify "Frankenstein" is not visible

- name: inflated-count
  kind: wrong total
  defect: The count of results is 12, where 2 are listed
  seed: [{at: GET /library/books, response: [2 rows, 12 rows]}]
  task: Search the books for "Austen", and check that the count of rows agrees with the rows that are listed.
  journey: *searching

- name: search-500
  kind: crash
  defect: A search is answered with a 500
  seed: [{at: 'GET /library/books\?.*_search=A', status: 500}]
  task: Search the books for "Shelley" and then for "Austen", and check that each search finds something.
  journey: |
    Search for Shelley
      Type "Shelley" into id:_search
      Press Enter
    Frankenstein is found
      Verify "Frankenstein" is visible
    Search for Austen
      Type "Austen" into id:_search
      Press Enter
    Emma is found
      Verify "Emma" is visible

- name: mojibake
  kind: garbled text
  defect: Pages are declared as Latin-1
  seed: [{at: GET /library/books, charset: iso-8859-1}]
  task: Search the books for "Eyre", and check that its author is given as Charlotte Brontë.
  journey: |
    Search for Jane Eyre
      Type "Eyre" into id:_search
      Press Enter
    The author is Charlotte Brontë
      Verify "Charlotte Brontë" is visible

- name: ignored-direction
  kind: wrong result
  defect: Descending order is ignored
  seed: [{at: GET /library/books, request: [_sort_desc=, _sort=]}]
  task: Sort the books by year, newest first, and check that Dracula (1897) comes first.
  journey: |
    Sort by year, newest first
      Select "Sort by year" in id:sort_by
      Tick "descending"
      Tap "Apply"
    Dracula is at the top
      Verify "Dracula" is visible

- name: search-lost-on-sort
  kind: lost state
  defect: The page of results does not keep the search term in its form, so sorting lists every book again
  seed: [{at: GET /library/books, response: ['value="Austen"', 'value=""']}]
  task: Search the books for "Austen", then sort the results by year. Check that still only her 2 books are listed.
  journey: |
    Search for Austen
      Type "Austen" into id:_search
      Press Enter
    Sort by year
      Select "Sort by year" in id:sort_by
      Tap "Apply"
    There are still 2 rows
      Verify the screen contains "2 rows"

- name: hung-row
  kind: hang
  defect: A row's page is never answered
  seed: [{at: GET /library/books/1, hang: true}]
  task: Open the page of the first book, id 1, and check that it is about Frankenstein.
  journey: |
    Open the first book
      Tap the "1" link
    The page of book 1 shows Frankenstein
      Verify "books: 1" is visible
      Verify "Frankenstein" is visible

- name: collapsed-author
  kind: hidden text
  defect: A style for small screens gives authors a font size of 0
  seed: [{css: "td.col-author { font-size: 0 !important }"}]
  task: Check that the table gives Mary Shelley as the author of Frankenstein.
  journey: |
    Frankenstein is listed with Mary Shelley
      Verify "Frankenstein" is visible
      Verify "Mary Shelley" is visible
