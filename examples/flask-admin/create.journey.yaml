# Flask-Admin, managing books. To serve it: python -m tests.examples.apps flask-admin 8002
name: Create and delete a record
url: ${ADMIN}
env: {ADMIN: "http://127.0.0.1:8002/admin/"}
steps:
  - set: TITLE
    unique: name
  - Tap "Toggle navigation"
  - Tap "Book"
  - Tap "Create"
  - Type "${TITLE}" into "Title"
  - Select "Poetry" in "Shelf"
  - Tick "Lent"
  - Tap "Save"
  - Verify the screen contains "Record was successfully created"
  - Verify "${TITLE}" is visible
  - Verify "Poetry" next to "${TITLE}" is visible
  - Tap "Delete record" next to "${TITLE}"
  - Tap "OK"
  - Verify the screen contains "successfully deleted"
  - Verify "${TITLE}" is not visible
