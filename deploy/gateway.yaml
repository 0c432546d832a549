apiVersion: apps/v1
kind: Deployment
metadata:
  name: tapproof-gateway
  namespace: tapproof
spec:
  replicas: 2 # All serve callers. They elect their leader in the database.
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      app.kubernetes.io/name: tapproof-gateway
  template:
    metadata:
      labels:
        app.kubernetes.io/name: tapproof-gateway
    spec:
      serviceAccountName: tapproof-gateway
      enableServiceLinks: false
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: tapproof-gateway
      containers:
        - name: gateway
          image: tapproof-gateway # It runs `tapproof serve --host 0.0.0.0 --port 8000`.
          ports:
            - {name: http, containerPort: 8000}
          env:
            - {name: HOME, value: /tmp}
            - {name: TAPPROOF_HOME, value: /tmp/tapproof}
            # Named one by one, so that a replica without them does not start on a database or a key of its own.
            - name: DATABASE_URL
              valueFrom:
                secretKeyRef: {name: tapproof-secrets, key: DATABASE_URL}
            - name: SECRET_KEY
              valueFrom:
                secretKeyRef: {name: tapproof-secrets, key: SECRET_KEY}
            - name: API_KEY
              valueFrom:
                secretKeyRef: {name: tapproof-secrets, key: API_KEY}
          envFrom:
            - configMapRef: {name: tapproof-settings}
            - secretRef: {name: tapproof-secrets}
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {memory: 2Gi}
          startupProbe: # Migrations run first.
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 300
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          lifecycle:
            preStop: # The ingress goes on sending callers for a moment after a Pod is told to stop.
              sleep: {seconds: 5}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tmp
          emptyDir: {sizeLimit: 8Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: tapproof-gateway
  namespace: tapproof
spec:
  selector:
    app.kubernetes.io/name: tapproof-gateway
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: tapproof-gateway
  namespace: tapproof
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: tapproof-gateway
