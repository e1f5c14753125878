/**
 * The description of the stack output that holds the API's address. The command line finds the output by it, since
 * the key begins with the construct's path, and an output of the user's own may have a key like it.
 */
export const API_OUTPUT = "The address of the Mulligan webhooks and API";
