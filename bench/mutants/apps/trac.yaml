title: Trac
pip: [Trac==1.6, multipart==1.3.0, setuptools==80.9.0]
backend: trac_site
start: /report/1
journeys: {} # It is only explored.
