# Secrets: SHOPIFY_WEBHOOK_SECRET, XERO_CLIENT_SECRET and XERO_REFRESH_TOKEN.
# Xero replaces the refresh token at every use. Mulligan keeps the newest, so the secret is set only once.
id: shopify-order-to-xero
description: Draft a Xero invoice for each paid Shopify order
trigger:
  type: webhook
  verify: { scheme: shopify, secret: SHOPIFY_WEBHOOK_SECRET }
  key: "[trigger.headers.`x-shopify-topic`, item.id]"
filter: trigger.headers.`x-shopify-topic` = "orders/paid"
label: item.name
steps:
  - id: invoice
    rate: { limit: 60/m, group: xero }
    http:
      # Given an InvoiceNumber that it knows, Xero's POST updates that invoice, so a repeat makes no second one.
      url: "{{ vars.XERO_API }}/Invoices"
      auth:
        oauth2:
          tokenUrl: "{{ vars.XERO_TOKEN_URL }}"
          clientId: "{{ vars.XERO_CLIENT_ID }}"
          clientSecret: "{{ secrets.XERO_CLIENT_SECRET }}"
          refreshToken: "{{ secrets.XERO_REFRESH_TOKEN }}"
          clientAuth: basic
      headers:
        Accept: application/json
        Xero-Tenant-Id: "{{ vars.XERO_TENANT }}"
      json:
        Invoices:
          # A draft of the goods. Shipping, discounts and tax rates depend on your books.
          - Type: ACCREC
            Status: DRAFT
            InvoiceNumber: SHOP-{{ item.id }}
            Reference: "{{ item.name }}"
            Contact: { Name: "{{ item.email ?: 'Shop customer' }}" }
            CurrencyCode: "{{ item.currency }}"
            LineItems: >-
              {{ [item.line_items.{
                "Description": title,
                "Quantity": quantity,
                "UnitAmount": $number(price),
                "AccountCode": $$.vars.XERO_SALES_ACCOUNT
              }] }}
retry: { after: 6h, times: 8 }
