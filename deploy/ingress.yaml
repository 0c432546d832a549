# It goes to the cluster's default ingress class.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: tapproof
  namespace: tapproof
  annotations:
    # Live views and events are WebSockets and SSE that last as long as a run, and APKs are large.
    # Controllers built on nginx would cut the first at 60 s and refuse the second. Others ignore these.
    nginx.ingress.kubernetes.io/proxy-read-timeout: "14400"
    nginx.ingress.kubernetes.io/proxy-send-timeout: "14400"
    nginx.ingress.kubernetes.io/proxy-buffering: "off"
    nginx.ingress.kubernetes.io/proxy-request-buffering: "off"
    nginx.ingress.kubernetes.io/proxy-body-size: "0" # The gateway has limits of its own.
    nginx.org/websocket-services: tapproof-gateway
    nginx.org/proxy-read-timeout: 4h
    nginx.org/proxy-send-timeout: 4h
    nginx.org/proxy-buffering: "false"
    nginx.org/client-max-body-size: "0"
spec:
  tls:
    - hosts: [tapproof.example.com]
      secretName: tapproof-tls
  rules:
    - host: tapproof.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: tapproof-gateway
                port: {name: http}
