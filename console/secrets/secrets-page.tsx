import type { JSX } from "preact";
import { api } from "../api/client.ts";
import { SELDOM, useLive } from "../live/use-live.ts";
import { DialogButton } from "../ui/dialog-button.tsx";
import { Empty } from "../ui/empty.tsx";
import { Icon } from "../ui/icon.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { PageHeader } from "../ui/page-header.tsx";
import { DeleteSecretDialog, SetSecretDialog } from "./secret-dialogs.tsx";

export function SecretsPage(): JSX.Element {
  const secrets = useLive(api.secrets, [], SELDOM);
  return (
    <>
      <PageHeader title="Secrets" summary="A value can be set or replaced, but never read back.">
        <DialogButton icon="plus" dialog={(close) => <SetSecretDialog onClose={close} />}>
          New secret
        </DialogButton>
      </PageHeader>
      <section class="card">
        <Loaded live={secrets}>
          {({ items }) =>
            items.length > 0 ? (
              items.map(({ name }) => <Secret key={name} name={name} />)
            ) : (
              <Empty icon="lock" title="No secrets yet">
                <p>
                  Keep tokens and passwords here, and use them in a definition as <code>{"{{ secrets.NAME }}"}</code>.
                </p>
              </Empty>
            )
          }
        </Loaded>
      </section>
    </>
  );
}

function Secret({ name }: { name: string }): JSX.Element {
  return (
    <div class="setting">
      <Icon name="lock" />
      <code>{name}</code>
      <DialogButton dialog={(close) => <SetSecretDialog name={name} onClose={close} />}>Replace</DialogButton>
      <DialogButton dialog={(close) => <DeleteSecretDialog name={name} onClose={close} />}>Delete</DialogButton>
    </div>
  );
}
