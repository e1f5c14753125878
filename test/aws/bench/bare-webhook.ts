// The least that a webhook function on these libraries could be.
import { DynamoDBClient, PutItemCommand } from "@aws-sdk/client-dynamodb";
import { SendMessageBatchCommand, SQSClient } from "@aws-sdk/client-sqs";
import middy from "@middy/core";
import * as z from "zod";

const config = JSON.parse(process.env.MULLIGAN_CONFIG);
const table = new DynamoDBClient();
const queue = new SQSClient();
const event = z.object({ body: z.string() });

export const handler = middy(async (input) => {
  const { body } = event.parse(input);
  await table.send(new PutItemCommand({ TableName: config.table, Item: { p: { S: "bare" }, s: { S: body } } }));
  await queue.send(
    new SendMessageBatchCommand({ QueueUrl: config.queue.url, Entries: [{ Id: "0", MessageBody: body }] }),
  );
  return { statusCode: 202 };
});
