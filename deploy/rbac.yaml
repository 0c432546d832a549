apiVersion: v1
kind: ServiceAccount
metadata:
  name: tapproof-gateway
  namespace: tapproof
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: tapproof-provisioner
  namespace: tapproof-devices
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [create, list, watch, delete]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  # It never reads a Secret back, and Kubernetes deletes each with its Pod.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: tapproof-provisioner
  namespace: tapproof-devices
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: tapproof-provisioner
subjects:
  - kind: ServiceAccount
    name: tapproof-gateway
    namespace: tapproof
