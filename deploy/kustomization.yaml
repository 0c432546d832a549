# See docs/kubernetes.md. The Secret `tapproof-secrets` is yours to make, and is not kept here.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespaces.yaml
  - rbac.yaml
  - gateway.yaml
  - ingress.yaml
  - network.yaml
images:
  - name: tapproof-gateway
    newName: registry.example.com/tapproof-gateway
    newTag: 0.1.0
# Its name ends in a hash of what it holds, so a changed setting rolls the gateway.
configMapGenerator:
  - name: tapproof-settings
    namespace: tapproof
    literals:
      - PROVISIONER=kubernetes
      - POD_NAMESPACE=tapproof-devices
      - POD_IMAGE=registry.example.com/tapproof-agent:0.1.0
      - PUBLIC_URL=https://tapproof.example.com
      # The ingress is among these. Without it, sign-ins are throttled as if all came from one address.
      - FORWARDED_ALLOW_IPS=10.0.0.0/8,172.16.0.0/12,192.168.0.0/16
      - ARTIFACT_URL=s3://tapproof/files
      - AWS_REGION=us-east-1
      - MAX_DEVICES=100
    files:
      - POD_OPTIONS=pod-options.yaml
