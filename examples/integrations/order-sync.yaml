# Secret: CRM_TOKEN.
# Keeps one deal in a CRM for each of a shop's orders. The shop posts the whole order each time that it changes.
id: order-sync
description: Keep a deal in the CRM for each order
trigger:
  type: webhook
  key: item.event_id
label: item.order.number
# Events about one order go one at a time, so two of them never both find nothing and both create.
# Each holds the whole order, so only the newest matters, in whatever order the shop sends them.
order:
  by: item.order.number
  latest: item.order.updated_at
steps:
  # A retry searches again, and so finds a deal that somebody has made meanwhile.
  - id: find
    http:
      url: "{{ vars.CRM_API }}/deals"
      query: { number: "{{ item.order.number }}" }
      headers: &login { Authorization: "Bearer {{ secrets.CRM_TOKEN }}" }
  - id: create
    if: $count(steps.find.body.results) = 0
    # A create that got no answer may have arrived. Leave it to the run's retry, which searches first.
    retry: { delays: [] }
    http:
      url: "{{ vars.CRM_API }}/deals"
      headers: *login
      json: &deal
        number: "{{ item.order.number }}"
        status: "{{ item.order.status }}"
        total: "{{ item.order.total }}"
  - id: update
    if: $count(steps.find.body.results) > 0
    http:
      method: PUT
      url: "{{ vars.CRM_API }}/deals/{{ steps.find.body.results[0].id }}"
      headers: *login
      json: *deal
retry: { after: 1h, times: 10 }
penalty: { autoResume: 15m }
