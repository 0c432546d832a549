# Where device Pods go, and how large they are. See docs/kubernetes.md.
format: 1
web: {}
android:
  # redroid is privileged and needs binderfs, so it gets nodes of its own.
  nodeSelector:
    tapproof/android: "true"
  tolerations:
    - {key: tapproof/android, operator: Exists, effect: NoSchedule}
