export interface ClientConfig {
  maxAttempts: number;
  requestHandler: { connectionTimeout: number; requestTimeout: number; throwOnRequestTimeout: boolean };
}

/**
 * The SDK sets no timeouts of its own, and `requestTimeout` alone only prints a warning.
 * Both timeouts include the wait for a free socket, so neither can be tight.
 */
export function clientConfig(requestTimeout = 8000): ClientConfig {
  return {
    maxAttempts: 5,
    requestHandler: { connectionTimeout: requestTimeout / 2, requestTimeout, throwOnRequestTimeout: true },
  };
}
