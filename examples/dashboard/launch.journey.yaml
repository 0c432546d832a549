# Tapproof tests its own dashboard, at a phone's size. Give it an account on a gateway that has a device free:
#   PASSWORD=… tapproof run examples/dashboard -e EMAIL=you@example.com
name: Launch a session from the dashboard
url: ${GATEWAY}/sessions/new
env: {GATEWAY: "http://127.0.0.1:8700"}
secrets: [PASSWORD]
steps:
  - Type "${EMAIL}" into "Email"
  - Type "${PASSWORD}" into "Password"
  - Tap "Sign in"
  - Type "Verify Email is visible" into id:task
  - Tap "Start the session"
  - Verify "Give the address of the page to test." is visible
  - Type "${GATEWAY}/login" into "Address"
  - Verify id:task contains "Verify Email is visible"
  - Tap "Start the session"
  - Wait for "1 check proved by code"
  - Tap "Filmstrip"
  - Tap "History"
  - Type "Email" into "Search sessions"
  - Scroll down until "Verify Email is visible"
