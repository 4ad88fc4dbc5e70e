apiVersion: v2
name: functions
version: 1.0.0
