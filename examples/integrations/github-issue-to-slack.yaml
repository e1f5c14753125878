# Secrets: GITHUB_WEBHOOK_SECRET, and SLACK_BOT_TOKEN with the scope chat:write.
# In GitHub, give the webhook the content type application/json.
id: github-issue-to-slack
description: Announce new GitHub issues in Slack
trigger:
  type: webhook
  verify: { scheme: github, secret: GITHUB_WEBHOOK_SECRET }
  # A redelivery has the same id, and so starts no second run.
  key: trigger.headers.`x-github-delivery`
filter: trigger.headers.`x-github-event` = "issues" and item.action = "opened"
label: item.issue.number
steps:
  - id: announce
    rate: { limit: 1/s }
    http:
      url: "{{ vars.SLACK_API }}/chat.postMessage"
      headers:
        Authorization: Bearer {{ secrets.SLACK_BOT_TOKEN }}
        Content-Type: application/json; charset=utf-8
      json:
        channel: "{{ vars.SLACK_CHANNEL }}"
        # Slack reads &, < and > as markup: a title of <!channel> would notify everyone.
        text: >-
          New issue in {{ item.repository.full_name }}:
          <{{ item.issue.html_url }}|{{ item.issue.title ~> $replace("&", "&amp;") ~> $replace("<", "&lt;") ~> $replace(">", "&gt;") }}>
      # Slack reports errors inside a 200.
      errors:
        - if: body.error in ["internal_error", "fatal_error", "service_unavailable"]
          kind: server
        - if: status = 200 and body.ok = false
          kind: rejected
          message: Slack said {{ body.error }}
retry: { after: 1h, times: 3 }
