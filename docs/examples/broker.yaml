apiVersion: mqttbroker.iotoperations.azure.com/v1
kind: Broker
metadata:
  name: default
spec:
  memoryProfile: Tiny
  cardinality:
    backendChain: { partitions: 2, workers: 2, redundancyFactor: 2 }
  advanced:
    clients:
      maxReceiveMaximum: 100
      subscriberQueueLimit: { length: 1000, strategy: DropOldest }
