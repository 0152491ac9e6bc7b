// No test may reach AWS, or find the credentials of whoever runs it.
Object.assign(process.env, {
  AWS_EC2_METADATA_DISABLED: 'true',
  AWS_ACCESS_KEY_ID: 'testing',
  AWS_SECRET_ACCESS_KEY: 'testing',
  AWS_REGION: 'us-east-1',
  AWS_ENDPOINT_URL: 'http://127.0.0.1:1',
  AWS_CONFIG_FILE: '/dev/null',
  AWS_SHARED_CREDENTIALS_FILE: '/dev/null',
  AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true',
  CDK_DISABLE_CLI_TELEMETRY: 'true',
  CDK_DISABLE_VERSION_CHECK: 'true',
  CDK_NOTICES: 'false',
  CDK_DISABLE_STACK_TRACE: '1',
  // Loading the CDK's template validator takes seconds, so only the tests of the examples turn it on.
  CDK_VALIDATION: 'false',
});
delete process.env.AWS_PROFILE;
delete process.env.AWS_SESSION_TOKEN;
