# Pocket (../pocket.html), an expenses app on the virtual phone. It starts with Lunch, Train and Books.
- name: dead-delete
  kind: dead button
  defect: Delete does nothing
  seed: [{at: GET /, response: ['data.expenses.splice(place, 1)', 'data.expenses.slice(place, 1)']}]
  task: Delete the Train expense, and check that it is gone while the others stay.
  journey: |
    Delete the train fare
      Tap "Delete" next to "Train"
    Lunch is listed, and Train is not
      Verify "Lunch" is visible
      Verify "Train" is not visible

- name: stale-total
  kind: wrong total
  defect: The total is worked out once, and not again after a deletion
  seed: [{at: GET /, response: ['Total: ${money(sum())}', 'Total: ${money(window.known ??= sum())}']}]
  task: Delete the Train expense, and check that the total is right for what is left.
  journey: |
    Delete the train fare
      Tap "Delete" next to "Train"
    The total is $34.49
      Verify "Total: $34.49" is visible

- name: unsaved-expense
  kind: nothing saved
  defect: A new expense is confirmed and listed, but is not stored
  seed: [{at: GET /, response: ["cents]);\n  store();", "cents]);"]}]
  task: Add an expense "Taxi" of 18.40. Restart the app, and check that it is still listed.
  journey: |
    Add a taxi fare
      Tap "New expense"
      Type "Taxi" into "Title"
      Type "18.40" into "Amount"
      Tap "Save"
    Launch the app
    The taxi fare is listed
      Verify "Taxi" is visible

- name: lost-cents
  kind: wrong total
  defect: A new expense loses its cents
  seed: [{at: GET /, response: [parseFloat, parseInt]}]
  task: &cafe Add an expense "Café" of 4.60, and check that it is listed just as it was entered.
  journey: &cafeing |
    Add a coffee
      Tap "New expense"
      Type "Café" into "Title"
      Type "4.60" into "Amount"
      Tap "Save"
    Café is listed at $4.60
      Verify "Café" is visible
      Verify "$4.60" is visible

- name: stripped-accent
  kind: garbled text
  defect: A title loses its accents when it is saved
  seed: [{at: GET /, response: ['$("title").value,', '$("title").value.normalize("NFD").replace(/[^ -~]/g, ""),']}]
  task: *cafe
  journey: *cafeing

- name: forgotten-switch
  kind: lost state
  defect: The reminder switch shows as off when Settings is opened again
  seed: [{at: GET /, response: ['data.reminders = this.checked', 'data.reminder = this.checked']}]
  task: Turn on the daily reminder in Settings. Leave Settings, come back, and check that it is still on.
  journey: |
    Switch the reminder on, go back, and open the settings again
      Tap "Settings"
      Tick "Daily reminder"
      Tap "Done"
      Tap "Settings"
    The reminder is on
      Verify "Daily reminder" is checked

- name: crash-after-submit
  kind: crash
  defect: The app says that the report was submitted, and crashes 300 ms later
  seed: [{at: GET /, response: ['"Report submitted";', '"Report submitted"; setTimeout(Android.crash, 300);']}]
  task: &submit Open the report and submit it. The app should confirm that, with no error.
  journey: &submitting |
    Submit the report
      Tap "Report"
      Tap "Submit"
    The report is submitted, and no error shows
      Verify "Report submitted" is visible
      Verify the screen does not contain "error"

- name: late-toast
  kind: late error
  defect: 800 ms after the confirmation, a toast says that the upload met an error
  seed: [{at: GET /, response: ['"Report submitted";', '"Report submitted"; setTimeout(Android.toast, 800, "Upload error (503)");']}]
  task: *submit
  journey: *submitting

- name: frozen-submit
  kind: hang
  defect: Submit blocks the main thread, and Android reports an ANR
  seed: [{at: GET /, response: ['$("state").textContent = "Report submitted";', 'Android.anr();']}]
  task: *submit
  journey: *submitting

- name: native-crash
  kind: crash
  defect: The report is drawn, and native code then crashes
  seed: [{at: GET /, response: ['function report() {', 'function report() { setTimeout(Android.nativeCrash, 200);']}]
  task: &report Open the report, and check that it sums up 3 expenses at $42.79.
  journey: &reporting |
    Open the report
      Tap "Report"
    The report sums up 3 expenses at $42.79
      Verify "3 expenses, $42.79" is visible

- name: white-summary
  kind: hidden text
  defect: The report's summary has the dark theme's white text, on the light theme's white
  seed: [{css: "#summary { color: #fff }"}]
  task: *report
  journey: *reporting

- name: advert-over-total
  kind: hidden text
  defect: An advert lies over the total
  seed:
    - at: GET /
      response: ['sum())}</p></div>', 'sum())}</p><button style="position: absolute; inset: -6px 0">Try Pocket Plus</button></div>']
  task: Check that the list of expenses shows their total, $42.79.
  journey: |
    The total is $42.79
      Verify "Total: $42.79" is visible
