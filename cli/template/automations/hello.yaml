# yaml-language-server: $schema=../node_modules/mulligan/dist/definition.schema.json
id: hello
description: Greets whoever posts to its webhook
trigger:
  type: webhook
label: item.name
steps:
  - id: greeting
    set: "Hello, {{ item.name ? item.name : 'world' }}!"
  # To pass it on:
  # - id: post
  #   http:
  #     url: "{{ secrets.CHAT_URL }}"
  #     json: { text: "{{ steps.greeting }}" }
retry: { after: 6h, times: 9 }
penalty: { autoResume: 1h }
