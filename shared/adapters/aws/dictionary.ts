export const DICTIONARY = Buffer.from('"content-type":"application/json"');
