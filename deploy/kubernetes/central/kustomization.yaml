# The central site. docs/kubernetes.md is the manual.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: shaftwatch
resources:
  - namespace.yaml
  - postgres.yaml
  - registry.yaml
  - cloud.yaml
  - monitor.yaml
  - ingress.yaml
  - policies.yaml
configMapGenerator:
  - name: settings
    literals:
      - SHAFTWATCH_DATABASE_URL=postgresql://{service}@postgres/{service}?passfile=/data/{service}/pgpass
      - SHAFTWATCH_REGISTRY_URL=http://registry:8001
      - SHAFTWATCH_CLOUD_URL=http://cloud:8002
      - SHAFTWATCH_PUBLIC_URL=https://monitor.shaftwatch.example
images:
  - {name: shaftwatch-service, newName: images.example/shaftwatch-service, newTag: 0.2.0}
  - {name: shaftwatch-cloud, newName: images.example/shaftwatch-cloud, newTag: 0.2.0}
  - {name: shaftwatch-postgres, newName: images.example/shaftwatch-postgres, newTag: 0.2.0}
