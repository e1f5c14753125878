# Secret: GITHUB_WEBHOOK_SECRET.
id: github-events-to-collector
description: Forward what people do on GitHub, leaving out pings and bots
trigger:
  type: webhook
  verify: { scheme: github, secret: GITHUB_WEBHOOK_SECRET }
  key: trigger.headers.`x-github-delivery`
filter: trigger.headers.`x-github-event` != "ping" and item.sender.type = "User"
label: trigger.headers.`x-github-event`
steps:
  - id: forward
    http:
      url: "{{ vars.COLLECTOR_URL }}/events/{{ trigger.headers.`x-github-event` }}"
      query:
        action: "{{ item.action }}"
        repository: "{{ item.repository.full_name }}"
      headers:
        X-Delivery: "{{ trigger.headers.`x-github-delivery` }}"
      json: "{{ item }}"
retry: { after: 1h, times: 10 }
