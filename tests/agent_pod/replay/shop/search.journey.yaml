url: ${SHOP_URL}
secrets: [PASSWORD]
steps:
  - Sign in as Ada
  - assert: the list shows "Café teapot"
  - Look for mugs
  - assert: the list shows "5 products"
