url: ${SHOP_URL}
env:
  EMAIL: ${EMAIL || "ada@example.com"}
---
- launchApp:
    clearState: true
- tapOn: Email
- inputText: ${EMAIL}
- tapOn:
    id: password
- inputText: ${PASSWORD}
- hideKeyboard
- tapOn: Sign in
- assertVisible: Welcome back
