export default [{ id: 'notebook-agent:plugin', autoStart: true, activate: () => undefined }];
