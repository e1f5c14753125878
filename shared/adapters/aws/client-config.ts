/** The SDK sets no timeouts of its own, and `requestTimeout` alone only prints a warning. */
export function clientConfig(requestTimeout = 5000): {
  maxAttempts: number;
  requestHandler: { connectionTimeout: number; requestTimeout: number; throwOnRequestTimeout: boolean };
} {
  return { maxAttempts: 5, requestHandler: { connectionTimeout: 2000, requestTimeout, throwOnRequestTimeout: true } };
}
