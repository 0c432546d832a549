# These bind only where the cluster's network plugin enforces network policies.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: devices
  namespace: tapproof-devices
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
  ingress:
    # Only the gateway, and only to the agent. adb (5555) and uiautomator2 (9008) ask for no key.
    - from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: tapproof}
          podSelector:
            matchLabels: {app.kubernetes.io/name: tapproof-gateway}
      ports:
        - {protocol: TCP, port: 8080}
  egress:
    - to:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: kube-system}
          podSelector:
            matchLabels: {k8s-app: kube-dns}
      ports:
        - {protocol: UDP, port: 53}
        - {protocol: TCP, port: 53}
    # The public internet: not other Pods, nodes, private databases or a cloud's metadata.
    # IPv6 is left out, since there a Pod's address cannot be told from a public one.
    - to:
        - ipBlock:
            cidr: 0.0.0.0/0
            except:
              - 10.0.0.0/8
              - 100.64.0.0/10
              - 168.63.129.16/32
              - 169.254.0.0/16
              - 172.16.0.0/12
              - 192.0.0.0/24
              - 192.168.0.0/16
              - 198.18.0.0/15
              - 240.0.0.0/4
    # Apps under test and model servers in the cluster, once their namespace is labelled.
    - to:
        - namespaceSelector:
            matchLabels: {tapproof/open-to-devices: "true"}
---
# A Postgres or Redis that is put beside the gateway hears from this namespace alone.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: own-namespace
  namespace: tapproof
spec:
  podSelector: {}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector: {}
---
# From anywhere, since an ingress controller may be a Pod, a node or a cloud's load balancer.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: gateway
  namespace: tapproof
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: tapproof-gateway}
  policyTypes: [Ingress]
  ingress:
    - ports:
        - {protocol: TCP, port: 8000}
