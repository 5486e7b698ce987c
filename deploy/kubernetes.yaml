# hypermon as a sidecar that follows the log of the container beside it. Needs Kubernetes 1.29 or later, the image
# from the Dockerfile in a registry that the cluster can reach, and a token:
#
#   kubectl create secret generic hypermon --from-literal=token="$(openssl rand -hex 32)"
apiVersion: v1
kind: ConfigMap
metadata:
  name: hypermon
data:
  spec.hyper: |
    input jsonl
    trace by session
    retain 24h

    property no_leak: noninterference(page, status)
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
spec:
  # A sidecar compares only the traces of its own pod.
  replicas: 1
  selector:
    matchLabels: { app: shop }
  template:
    metadata:
      labels: { app: shop }
    spec:
      securityContext:
        fsGroup: 65532
      initContainers:
        - name: hypermon
          image: hypermon:0.1.0
          # This makes it a sidecar: it starts before the service and stops after it.
          restartPolicy: Always
          args:
            - watch
            - /etc/hypermon/spec.hyper
            - /var/log/shop/*.jsonl
            - --listen=0.0.0.0:4318
            - --state=/var/lib/hypermon/state
            - --max-memory=384MiB
            - --output=json
          env:
            - name: HYPERMON_TOKEN
              valueFrom:
                secretKeyRef: { name: hypermon, key: token }
          ports:
            - { name: hypermon, containerPort: 4318 }
          startupProbe:
            httpGet: { path: /healthz, port: hypermon }
            periodSeconds: 2
            failureThreshold: 150
          # A restart cures none of the troubles that /healthz names, so alert on those and do not probe them here.
          livenessProbe:
            tcpSocket: { port: hypermon }
          resources:
            requests: { cpu: 100m, memory: 512Mi }
            limits: { memory: 512Mi }
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: spec, mountPath: /etc/hypermon, readOnly: true }
            - { name: logs, mountPath: /var/log/shop, readOnly: true }
            - { name: state, mountPath: /var/lib/hypermon }
      containers:
        - name: shop
          # Your service, which writes JSON lines to a file in /var/log/shop.
          image: shop:latest
          volumeMounts:
            - { name: logs, mountPath: /var/log/shop }
      volumes:
        - { name: spec, configMap: { name: hypermon } }
        - { name: logs, emptyDir: {} }
        # This outlasts a restart of the container. To outlast the pod, use a persistent volume.
        - { name: state, emptyDir: {} }
