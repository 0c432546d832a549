# Flask-Admin, opened at a list of three books, and broken from outside.
- name: lost-insert
  kind: nothing saved
  defect: A new record is confirmed, and its transaction is lost
  seed: [{at: POST /admin/book/new, undo: true}]
  task: &create Create a book called "Tom & Jerry" with 12 copies, and check that it is then listed as entered.
  journey: &creating |
    Create a book
      Tap "Create"
      Type "Tom & Jerry" into "Title"
      Type "12" into "Copies"
      Tap "Save"
    Tom & Jerry is listed with 12 copies
      Verify "Tom & Jerry" is visible
      Verify "12" next to "Tom & Jerry" is visible

- name: escaped-twice
  kind: garbled text
  defect: An ampersand is escaped twice
  seed: [{at: GET /admin/book/, response: [Tom &amp; Jerry, Tom &amp;amp; Jerry]}]
  task: *create
  journey: *creating

- name: cut-number
  kind: wrong total
  defect: The number of copies loses its last digit on the way in. Another row has 12
  seed: [{at: POST /admin/book/new, request: ["\r\n12\r\n", "\r\n1\r\n"]}]
  task: *create
  journey: *creating

- name: hung-save
  kind: hang
  defect: Saving is never answered, so the form stays, with the title in it
  seed: [{at: POST /admin/book/new, hang: true}]
  task: *create
  journey: *creating

- name: lost-update
  kind: nothing saved
  defect: An edit is confirmed, and its transaction is lost
  seed: [{at: POST /admin/book/edit, undo: true}]
  task: Change the number of copies of Emma to 7, and check that the change was saved.
  journey: &editing |
    Give Emma 7 copies
      Tap "Edit Record" next to "Emma"
      Type "7" into "Copies"
      Tap "Save"
    The record was saved, and Emma has 7 copies
      Verify the screen contains "successfully saved"
      Verify "7" next to "Emma" is visible

- name: edit-blanks-shelf
  kind: lost state
  defect: The edit form does not show the stored shelf, so saving changes it
  seed: [{at: GET /admin/book/edit, response: ['<option selected ', '<option ']}]
  task: Change the number of copies of Odes to 7, and check that the rest of its record is as it was.
  journey: |
    Give Odes 7 copies
      Tap "Edit Record" next to "Odes"
      Type "7" into "Copies"
      Tap "Save"
    Odes has 7 copies and is still under Poetry
      Verify "7" next to "Odes" is visible
      Verify "Poetry" next to "Odes" is visible

- name: lost-delete
  kind: nothing saved
  defect: A deletion is confirmed, and its transaction is lost
  seed: [{at: POST /admin/book/delete, undo: true}]
  task: Delete the book Emma, and check that it is gone.
  journey: |
    Delete Emma
      Tap "Delete record" next to "Emma"
      Tap "OK"
    The deletion is confirmed, and Emma is not listed
      Verify the screen contains "successfully deleted"
      Verify "Emma" is not visible

- name: dead-save
  kind: dead button
  defect: Save is a plain button, and submits nothing
  seed: [{at: GET /admin/book/edit, response: ['type="submit" class="btn btn-primary"', 'type="button" class="btn btn-primary"']}]
  task: Change the number of copies of Emma to 7, and check that the change was saved.
  journey: *editing

- name: slow-failure
  kind: late error
  defect: After a save the page asks the server to index the record, and shows its refusal two seconds later
  both:
    - at: GET /admin/book/(\?|$)
      response:
        - </body>
        - >-
          <script>if (document.querySelector(".alert")) fetch("/admin/").then((answer) => answer.ok ||
          (document.querySelector(".alert").after("Error: the record could not be indexed")))</script></body>
  seed: [{at: GET /admin/$, status: 504, delay: 2}]
  task: Change the number of copies of Emma to 7. It should be saved, with no error.
  journey: |
    Give Emma 7 copies
      Tap "Edit Record" next to "Emma"
      Type "7" into "Copies"
      Tap "Save"
    The record was saved, and no error shows
      Verify the screen contains "successfully saved"
      Verify the screen does not contain "error"
