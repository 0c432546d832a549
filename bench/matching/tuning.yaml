# Model-labelled. These cases set the threshold and the margin.
# dump: {the right element as a step would name it, or none: [targets]}. "into" marks the target of a Type step.
dnshero_form:
  '"PREFERENCES"': [the settings, the preferences page, options]
  '"Type a domain here" field': [into the domain field, into the domain name]
  none: [the profile, reset preferences, into the password field, into the email field, History]
gmail_welcome:
  '"GOT IT"': [OK, the understood button]
  none: [Skip, Sign in, the inbox, Compose, Not now]
launcher_android4:
  '"Phone"': [the dialer, the telephone, the phone app]
  '"People"': [Contacts, the address book]
  '"Apps"': [Applications, the app drawer]
  '"Messaging"': [Messages, the SMS app]
  '"Browser"': [the web browser, the internet browser]
  '"Search"': [Find]
  none: [Camera, Email, Home screen 2, Calendar, Settings, Uninstall apps, Voice search, Phone settings, Groups]
pixel_launcher_reduced_attrs:
  '"Gmail"': [the email app, the Gmail app]
  '"Photos"': [Pictures, the gallery, the images]
  '"Messages"': [the messaging app, text messages]
  '"Chrome"': [the browser, Google Chrome]
  '"Voice search"': [search by voice, speech search]
  '"Phone"': [the telephone app]
  none: [Videos, Firefox, Outlook, Google Maps, Google Drive, YouTube Music, 'Mon, Oct 16', Image search, Camera, Vimeo, Contacts, Notifications]
lightning_home:
  '"More options"': [the overflow menu, more choices, additional options]
  '"google"': [the Google logo]
  none: [Fewer options, Bookmarks, New tab, Bing, Search history, Reload]
mediaphone_confirm_dialog:
  '"DELETE"': [Remove, Erase, confirm the deletion]
  '"CANCEL"': [Abort, Dismiss]
  none: [Delete account, Delete all, Save, Undelete, Archive, Cancel subscription, Edit, Restore]
mediaphone_editor:
  '"Navigate up"': [the back arrow, go up]
  '"Done"': [Finish, Finished, Complete]
  '"Add a picture"': [Add a photo, add an image, Insert a picture, add picture]
  '"Add sounds"': [Add audio, Add a sound]
  '"Add text"': [Insert text, Add a caption]
  '"Delete"': [Remove, the trash]
  none: [Next frame, Add a video, Remove the picture, Delete text, Edit text, Navigate down, Add a location, Mute sounds, Add a link, Take a picture, Undo, Add a drawing]
mediaphone_list:
  '"Add a new narrative"': [Create a new narrative, New narrative, Add a new story, add narrative]
  '"Frame 2 thumbnail image"': [frame 2, Frame 2 thumbnail picture]
  none: [Frame 4 thumbnail image, the biggest thumbnail, Delete a narrative, Add a new frame, the thumbnail, Narrative 2]
mediaphone_popup_menu:
  '"Settings"': [Preferences, the configuration, the settings screen]
  '"Scan and import"': [Import, Scan & import]
  none: [Scan and export, Export, Reset settings, Help, Privacy settings, Scan and delete]
motioneye_bottom_nav:
  '"Recordings"': [the recorded videos, the recording tab, the recordings section]
  '"Settings"': [the preferences tab, Setup]
  '"Devices"': [the device tab, my devices]
  none: [Delete recordings, Record, Notifications, Remove device, Account, Snapshots, Device settings]
theapp_login_appium_reactnative:
  '"Login" button': [Sign in, Log in, the log-in button, Log on]
  '"username"': [into the user name field, into the user field, into the account name]
  '"password"': [into the passcode field, into the passphrase]
  none: [Log out, Sign up, Register, Forgot password, into the confirm password field, into the new password field, into the phone field, into the surname field, Login with Google]
ios_theapp_login_wda:
  '"loginBtn"': [the login button, the sign in button]
  '"password"': [into your password]
  none: [the logout button, into the postcode field, into the nickname field, Show password]
zillow_map_compose:
  '"Filters"': [the filter button, Refine, the search filters]
  '"Save search"': [Save this search, Store the search, Bookmark search]
  '"Saved Homes"': [Saved houses, my saved homes, Favorites]
  '"Home Loans"': [Mortgages, House loans]
  '"Inbox"': [Messages, the mailbox]
  '"Add another location"': [Add another place, Add a location]
  '"Change map view to satellite view."': [satellite view]
  none: [Portland OR homes, the cheapest home, Delete search, Clear filters, Sort, Car loans, Sold homes, Saved searches, '2,425 results', Remove location, Outbox, Change map view to street view, Tacoma WA homes]
zillow_saved_compose:
  '"Create an account"': [Sign up, Register, Make an account, Create account, Create a profile]
  '"Updates"': [the update tab, Alerts]
  '"Already saved a home? Sign in now."': [Log in]
  none: [Delete an account, Sign out, Create a list, Upgrade, Student loans, Hidden homes, Switch account, Home insurance]
