# Set the broker and the image below, create the secret (docs/operations.md), then:
#   kubectl apply -k deploy/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: pitchpulse
resources: [namespace.yaml, worker.yaml, feed.yaml, ingest.yaml]
labels:
  - pairs: {app.kubernetes.io/name: pitchpulse}
    includeSelectors: true
images:
  - {name: pitchpulse, newName: pitchpulse, newTag: 0.1.0}
configMapGenerator:
  - name: settings
    literals:
      - PITCHPULSE_BROKER=kafka.kafka.svc:9092
      - PITCHPULSE_PARTITIONS=4
