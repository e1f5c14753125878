# chat.example is played by the demo service when you run `npm start`.
id: signups-to-chat
description: Tell the team about each new sign-up
trigger:
  type: webhook
label: item.email
steps:
  - id: announce
    http:
      url: http://chat.example/messages
      json: { text: "{{ item.email }} just signed up" }
# With these two, an outage of up to two days ends without a person: `mulligan simulate` shows how.
retry: { after: 6h, times: 9 }
penalty: { autoResume: 1h }
