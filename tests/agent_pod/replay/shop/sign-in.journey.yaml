url: ${SHOP_URL}
secrets: [PASSWORD]
steps:
  - Try a wrong password
  - assert: the form shows "Wrong email or password"
  - Sign in as Ada
  - assert: the shop shows "Welcome back"
