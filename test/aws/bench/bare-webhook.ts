// The least that a webhook function on these libraries could be. It is loaded to be timed, and never invoked.
import { DynamoDBClient, PutItemCommand } from "@aws-sdk/client-dynamodb";
import { SendMessageCommand, SQSClient } from "@aws-sdk/client-sqs";
import middy from "@middy/core";
import * as z from "zod";

const table = new DynamoDBClient();
const queue = new SQSClient();
const event = z.object({ body: z.string() });

export const handler = middy(async (input) => {
  const { body } = event.parse(input);
  await table.send(new PutItemCommand({ TableName: "table", Item: { p: { S: body } } }));
  await queue.send(new SendMessageCommand({ QueueUrl: "queue", MessageBody: body }));
  return { statusCode: 202 };
});
