# Model-labelled, from each finding's picture: the capture, the rule, and the corner of the finding's bounds.
# "right" means that the picture shows the fault as the rule states it. "unsure" counts against the rule.
github_signin_error_webview_appium touch-target 42,170: right
github_signin_error_webview_appium text-contrast 178,1319: right
library_input_dialog touch-target 86,854: right
lightning_home missing-label 0,68: right
lightning_home touch-target 152,84: right
lightning_home text-contrast 152,84: right
linktowindows_about_appium touch-target 42,170: right
linktowindows_debug_appium missing-label 37,668: unsure # The words above it may be tied to it by labelFor.
linktowindows_debug_appium missing-label 37,833: unsure # The words above it may be tied to it by labelFor.
linktowindows_debug_appium touch-target 42,170: right
linktowindows_debug_appium touch-target 37,668: right
linktowindows_debug_appium touch-target 37,833: right
mediaphone_confirm_dialog text-contrast 585,998: right
mediaphone_confirm_dialog text-contrast 787,998: right
mediaphone_editor icon-contrast 0,63: right
mediaphone_editor text-contrast 189,101: right
mediaphone_editor icon-contrast 848,73: right
mediaphone_editor icon-contrast 975,73: right
mediaphone_editor icon-contrast 0,1635: right
mediaphone_list text-contrast 42,101: right
mediaphone_list icon-contrast 975,73: right
mediaphone_list icon-contrast 891,1605: right
motioneye_bottom_nav missing-label 891,1458: right
