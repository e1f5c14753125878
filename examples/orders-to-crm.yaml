# shop.example and crm.example are played by the demo service when you run `npm start`.
id: orders-to-crm
description: Send the shop's large orders to the CRM
trigger:
  type: poll
  every: 1m
  request:
    url: http://shop.example/orders
  items: body.orders
  key: item.id
  firstPoll: run
filter: item.total > 100
label: item.number
steps:
  - id: contact
    http:
      url: http://crm.example/contacts
      json: { email: "{{ item.email }}" }
  - id: note
    http:
      url: http://crm.example/contacts/{{ steps.contact.body.id }}/notes
      json: { text: "Order {{ item.number }} for {{ item.total }} EUR" }
