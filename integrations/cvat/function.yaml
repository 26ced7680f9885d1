metadata:
  name: figureground
  namespace: cvat
  annotations:
    name: figureground
    version: 2
    type: interactor
    spec:
    min_pos_points: 0
    min_neg_points: 0
    startswith_box: true
    help_message: Draw a box round the object, then correct the mask with left and right clicks.

spec:
  description: Cuts the object in a box, on the CPU
  runtime: "python:3.11"
  handler: main:handler
  eventTimeout: 30s
  build:
    image: cvat.figureground
    baseImage: python:3.11-slim
    directives:
      postCopy:
        - kind: RUN
          value: pip install --no-cache-dir /opt/nuclio/*.whl
  triggers:
    http:
      kind: http
      numWorkers: 2
      workerAvailabilityTimeoutMilliseconds: 10000
      attributes:
        maxRequestBodySize: 67108864
  platform:
    attributes:
      restartPolicy:
        name: always
        maximumRetryCount: 3
      mountMode: volume
