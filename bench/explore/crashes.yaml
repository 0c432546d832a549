# The crashes of each app. One is thrown when its `event` (a click by default) reaches `css` while `when` holds.
# `steps` are the fewest that reach it. None needs a control that deletes, since the explorer leaves those alone.
todomvc:
  long-title: {event: keydown, css: "#new-todo", when: target.value.length > 60, steps: ['Type "a very long title, of more than sixty characters from end to end" into id:new-todo', Press Enter]}
  empty-title: {event: keydown, css: "#new-todo", when: target.value === "", steps: ["Tap id:new-todo", Press Enter]}
  complete: {css: .toggle, steps: [&type 'Type "Milk" into id:new-todo', Press Enter, &tick 'Tap the checkbox left of "Milk"']}
  filter-completed: {css: "a[href='#/completed']", when: count("#todo-list .completed") > 0, steps: [*type, Press Enter, *tick, 'Tap "Completed"']}
  add-while-filtered: {event: keydown, css: "#new-todo", when: has("#/active") && target.value, steps: [*type, Press Enter, 'Tap "Active"', *type, Press Enter]}
  reopen-in-filter: {css: .toggle, when: has("#/completed"), steps: [*type, Press Enter, *tick, 'Tap "Completed"', *tick]}
  all-of-mixed: {css: "#toggle-all", when: count("#todo-list .completed") > 0 && count("#todo-list li:not(.completed)") > 0, steps: [*type, Press Enter, *tick, *type, Press Enter, "Tap id:toggle-all"]}
datasette:
  next-page: {css: "a[href*='_next=']", steps: ['Tap "Next page"']}
  row-json: {css: "a[href$='.json']", when: has("/books/"), steps: ['Tap "1"', 'Tap "json"']}
  quote-in-search: {event: submit, css: form.filters, when: "/['\"]/.test($('#_search')?.value)", steps: ["Type \"O'Neil\" into id:_search", Press Enter]}
  stream-export: {event: submit, css: "form[action$='.csv']", when: "$('[name=_stream]')?.checked && $('[name=_dl]').checked", steps: ['Tick "download file"', 'Tick "stream all rows"', 'Tap "Export CSV"']}
  run-sql: {event: submit, css: form.sql, steps: ['Tap "library"', 'Tap "Run SQL"']}
  sort-descending: {event: submit, css: form.filters, when: "$('#sort_by').value === 'year' && $('[name=_sort_by_desc]').checked", steps: ['Select "Sort by year" in id:sort_by', 'Tick "descending"', 'Tap "Apply"']}
  search-sorted: {event: submit, css: form.filters, when: "has('_sort=title') && $('#_search')?.value", steps: ['Select "Sort by title" in id:sort_by', 'Tap "Apply"', 'Type "Emma" into id:_search', Press Enter]}
django-admin:
  counts: {css: "a[href*='_facets=True']", steps: ['Tap "Show counts"']}
  go-with-all: {css: "button[name=index]", when: "$('#action-toggle')?.checked", steps: ["Tick id:action-toggle", 'Tap "Go"']}
  history: {css: a.historylink, steps: ['Tap "hopper"', 'Tap "History"']}
  search-filtered: {event: submit, css: "#changelist-search", when: "has('__exact=') && $('#searchbar').value", steps: ['Tap the first "Yes"', 'Type "root" into id:searchbar', Press Enter]}
  save-superuser: {event: submit, css: "#user_form", when: "$('#id_is_superuser')?.checked && !$('#id_is_staff').checked", steps: ['Tap "hopper"', 'Tick "Superuser status"', 'Tap "Save"']}
  empty-user: {event: submit, css: "#user_form", when: "has('/add/') && !$('#id_username').value", steps: ['Tap "Add user"', 'Tap "Save"']}
  another-group: {css: "[name=_addanother]", when: "$('#group_form #id_name')?.value", steps: ['Tap "Authentication and Authorization"', 'Tap "Add" next to "Groups"', 'Type "Editors" into "Name"', 'Tap "Save and add another"']}
flask-admin:
  sort: {css: "a[href*='sort=1']", steps: ['Tap "Lent"']}
  sort-twice: {css: "a[href*='desc=1']", when: has("sort=0"), steps: ['Tap "Title"', 'Tap "Title"']}
  menu-with-row: {css: "a[data-toggle=dropdown]", when: "count('[name=rowid]:checked') > 0", steps: ["Tick the first checkbox", 'Tap "With selected"']}
  markup-title: {event: submit, css: form.admin-form, when: "/[<>]/.test($('#title').value)", steps: ['Tap "Create"', 'Type "<b>" into "Title"', 'Tap "Save"']}
  cancel-edited: {css: a.btn-danger, when: "has('/edit/') && $('#title').value !== $('#title').defaultValue", steps: ['Tap the first "Edit Record"', 'Type "Odes 2" into "Title"', 'Tap "Cancel"']}
  add-another-lent: {css: "[name=_add_another]", when: "has('/new/') && $('#lent').checked && $('#title').value", steps: ['Tap "Create"', 'Type "Ulysses" into "Title"', 'Tick "Lent"', 'Tap "Save and Add Another"']}
  save-again: {css: "input[value=Save]", when: "has('/edit/') && $('.alert-success') && $('#lent').checked !== $('#lent').defaultChecked", steps: ['Tap the first "Edit Record"', 'Tap "Save and Continue Editing"', 'Toggle "Lent"', 'Tap "Save"']}
mui: &order
  delivery: {css: .hook-delivery, when: appState().count > 1, steps: ['Tap "Add one"', 'Tap "Delivery"']}
  save-empty: {css: .hook-save, when: "!appState().name", steps: ['Tap "Save"']}
  save-accents: {css: .hook-save, when: "/[^ -~]/.test(appState().name)", steps: ['Type "Zoë" into "Full name"', 'Tap "Save"']}
  fourth-item: {css: .hook-add, when: appState().count === 4, steps: ['Tap "Add one"', 'Tap "Add one"', 'Tap "Add one"', 'Tap "Add one"']}
  wrap-large: {css: .hook-wrap, when: appState().size === "Large", steps: ['Tap "Size"', 'Tap "Large"', &wrap 'Tap the "Gift wrap" switch']}
  save-changed: {css: .hook-save, when: appState().savedName && appState().name !== appState().savedName, steps: ['Type "Ada" into "Full name"', 'Tap "Save"', 'Type "Bo" into "Full name"', 'Tap "Save"']}
  everything: {css: .hook-add, when: appState().wrap && appState().door && appState().size && appState().name, steps: [*wrap, 'Tap "Leave at the door"', 'Tap "Size"', 'Tap "Small"', 'Type "Ada" into "Full name"', 'Tap "Add one"']}
vant: *order
sqlite-web:
  export: {css: ".nav-tabs a[href$='/export/']", steps: ['Tap "Export"']}
  sort-ticked: {css: "a[href*='ordering=']", when: "count('[name=pk]:checked') > 0", steps: ["Tick id:toggle-pk-all", 'Tap "title"']}
  insert-empty: {event: submit, css: "#content form", when: "has('/books/insert/') && !$('#id_title')?.value", steps: ['Tap "Insert"', 'Tap the "Insert" button']}
  insert-quote: {event: submit, css: "#content form", when: "has('/insert/') && /['\"]/.test($('#id_title, #id_name')?.value)", steps: ['Tap "Insert"', "Type \"O'Neil\" into id:id_title", 'Tap the "Insert" button']}
  other-table: {css: "a[href='/members/insert/']", steps: ['Tap "members"', 'Tap "Insert"']}
  sort-twice: {css: "a[href*='ordering=-']", steps: ['Tap "title"', 'Tap "title"']}
  query-filtered: {event: submit, css: "#content form", when: "has('/query/') && $('#table-search').value", steps: ['Tap the "Query" link next to "Content"', 'Type "book" into id:table-search', 'Tap "Execute"']}
trac:
  roadmap: {css: "#mainnav a[href='/roadmap']", steps: ['Tap "Roadmap"']}
  sort-twice: {css: "th a[href*='sort=']", when: "has('asc=1') && !target.href.includes('asc=1')", steps: ['Tap "Summary"', 'Tap "Summary"']}
  empty-ticket: {css: "[name=submit]", when: "has('/newticket') && !$('#field-summary').value", steps: ['Tap "New Ticket"', 'Tap "Create ticket"']}
  markup-search: {event: submit, css: "#fullsearch", when: "/[<>]/.test($('#q').value)", steps: ['Tap the "Search" link', 'Type "<b>" into id:q', Press Enter]}
  timeline-filtered: {css: "[name=update]", when: "has('/timeline') && count('#prefs [type=checkbox]:not(:checked)') > 0", steps: ['Tap "Timeline"', 'Untick "Wiki changes"', 'Tap "Update"']}
  resolve: {css: "[name=submit]", when: "$('#action_resolve')?.checked", steps: ['Tap "The cover is missing"', 'Tap "Modify Ticket"', "Tick id:action_resolve", 'Tap "Submit changes"']}
  preview-task: {css: "[name=preview]", when: "has('/newticket') && $('#field-summary').value && $('#field-type').value !== 'defect'", steps: ['Tap "New Ticket"', 'Type "Dust" into "Summary"', 'Select "task" in "Type"', 'Tap "Preview"']}
