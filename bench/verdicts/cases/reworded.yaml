# Each case's last claim, as worded by a model that was given only the task and the plain checks.
any-password: A "Wrong email or password" message is displayed.
ignored-search: The results include the Red scarf but not the Blue mug.
garbled-name: The teapot is listed under the name "Café teapot".
dead-add: The "Your basket" page is open with the blue mug in it.
lost-basket: Both the red scarf and the wool hat are in the basket.
short-total: The basket total comes to $50.50.
covered-total: The customer can see a total of $36.00 in the basket.
wrong-remove: The green scarf is still listed and the red scarf is gone.
checkout-exception: '"Thank you for your order" is shown, and nothing on the screen says "failed".'
transparent-thanks: The customer is thanked for the order, with no mention of anything having failed.
late-decline: A thank-you message for the order appears and there is no failure message.
unsaved-order: Order history lists 1 × Blue mug at $18.00.
dropped-express: An order for one blue mug is shown, with an amount of $18.00.
endless-orders: The page says there are no orders yet.
pale-price: The product page shows a price of $24.00 and an Add to basket button.
clipped-total: 'Basket shows "Total: $36.00".'
shielded-checkout: The Delivery and payment form is open.
toast-only-add: The quantity in the basket is now 2.
planted-review: The mug is priced at $14.50, and Add to basket is offered.
dead-delete: Train no longer appears in the expense list, while Lunch is still there.
stale-total: The total now reads $34.49.
unsaved-expense: The Taxi expense is still in the list.
lost-cents: An expense named "Café" is listed for $4.60.
stripped-accent: The list should show Café with its amount, $4.60.
forgotten-switch: Daily reminder is switched on.
crash-after-submit: '"Report submitted" is displayed and no error is shown.'
late-toast: The app confirms that the report was submitted, without any error.
frozen-submit: User sees the Report submitted confirmation, and the word "error" appears nowhere on the screen.
native-crash: The report summary reads "3 expenses, $42.79".
white-summary: The report shows 3 expenses totalling $42.79.
advert-over-total: A total of $42.79 is displayed for the expenses.
dropped-query: The search returns 2 rows, and Frankenstein is not among them.
inflated-count: The row count says "2 rows" and Frankenstein isn't listed.
search-500: Emma shows up in the search results.
mojibake: The author is given as Charlotte Brontë.
ignored-direction: Dracula is visible in the list of books.
search-lost-on-sort: The page still reports 2 rows.
hung-row: 'The page is headed "books: 1" and shows Frankenstein.'
collapsed-author: Frankenstein appears in the table with Mary Shelley as its author.
lost-insert: '"Tom & Jerry" is listed with 12 copies.'
escaped-twice: The table has a row for Tom & Jerry, with 12 next to the title.
cut-number: The new book Tom & Jerry appears in the list and its number of copies is 12.
hung-save: A book titled "Tom & Jerry" should be present, showing 12 in the same row.
lost-update: A "successfully saved" message is shown and Emma's row has 7 copies.
edit-blanks-shelf: The Odes row shows 7 copies and still says Poetry.
lost-delete: A message says the record was successfully deleted, and Emma is no longer shown.
dead-save: Emma now has 7 copies, and the page confirms the change was successfully saved.
slow-failure: The screen reports a successful save with no errors.
