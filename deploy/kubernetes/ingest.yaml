# One match's feed. It starts with no replica: docs/operations.md says how to give it a source and start it.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ingest
spec:
  replicas: 0
  strategy: {type: Recreate}  # Two at once would send every frame twice.
  selector:
    matchLabels: {app.kubernetes.io/component: ingest}
  template:
    metadata:
      labels: {app.kubernetes.io/component: ingest}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 20
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: ingest
          image: pitchpulse
          args: [ingest, $(PROVIDER), --meta, /match, --metrics-port, "9466"]
          envFrom:
            - configMapRef: {name: settings}
            - secretRef: {name: kafka-login, optional: true}
            - secretRef: {name: source}
          ports:
            - {name: metrics, containerPort: 9466}
          resources:
            requests: {cpu: 250m, memory: 128Mi}
            limits: {memory: 512Mi}
          readinessProbe:
            httpGet: {path: /metrics, port: metrics}
            periodSeconds: 5
          livenessProbe:
            httpGet: {path: /metrics, port: metrics}
            initialDelaySeconds: 10
            periodSeconds: 10
            timeoutSeconds: 4
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: match, mountPath: /match, readOnly: true}
      volumes:
        - {name: tmp, emptyDir: {sizeLimit: 256Mi}}
        - {name: match, configMap: {name: match}}
---
apiVersion: v1
kind: Service
metadata:
  name: ingest
spec:
  clusterIP: None
  selector: {app.kubernetes.io/component: ingest}
  ports:
    - {name: metrics, port: 9466, targetPort: metrics}
