repository:
  commands: {install: [], setup: [], build: [], verify: ['! grep broken greeting.txt']}
ci: {poll_interval: 20ms}
