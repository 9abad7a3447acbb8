import { toJson } from '../../hcl/values/json.ts';
import { objectValue } from '../../hcl/values/value.ts';
import { redactUrl } from '../../support/secrets/secrets.ts';
import type { BackendType } from '../common/backend-type.ts';
import { textIn, without } from '../common/settings.ts';

/** Releases of Terragrunt after 1.0 read these. */
const AZURE_STORAGE_KEYS = [
  'access_tier',
  'account_kind',
  'account_replication_type',
  'account_tier',
  'allow_blob_public_access',
  'assign_blob_data_role',
  'enable_soft_delete',
  'location',
  'minimum_tls_version',
  'principal_id',
  'skip_container_creation',
  'skip_resource_group_creation',
  'skip_storage_account_creation',
  'skip_versioning',
  'soft_delete_retention_days',
  'tags',
];

const AZURE_LOCATION_KEYS = ['storage_account_name', 'container_name', 'key'];

export const azurermBackend: BackendType = {
  placeOf(settings, workspace) {
    const parts = AZURE_LOCATION_KEYS.map((name) => textIn(settings, name));
    const shown = `azurerm://${parts.join('/')}${workspace ? `env:${workspace}` : ''}`;
    return parts.every(Boolean) ? { shown } : undefined;
  },
  locationKeys: AZURE_LOCATION_KEYS,
  engineSettings: (config) => without(config, AZURE_STORAGE_KEYS),
  storage: 'the storage account and its container',
};

export const httpBackend: BackendType = {
  placeOf(settings, _, env) {
    const url = textIn(settings, 'address') ?? env.TF_HTTP_ADDRESS;
    const shown = url && redactUrl(url).replace(/(?<=\/\/)\*{3}@|\?.*/gs, '');
    return shown ? { shown, hidden: [url] } : undefined;
  },
  lacksWorkspaces: true,
};

/** `remote` and `cloud`. */
export const serviceBackend: BackendType = { placeOf: () => undefined, isService: true };

/** A type that we know nothing about. */
export function otherBackend(type: string): BackendType {
  return {
    placeOf(settings, workspace, env) {
      // Any variable of the backend's own may complete the address.
      const variables = Object.entries(env).filter(([name]) => /^(PG|KUBE|CONSUL_)/.test(name));
      const shown = `the ${type} backend${workspace ? `, workspace ${workspace}` : ''}`;
      const hidden = [toJson(objectValue(settings)), variables.join()];
      return settings.size > 0 ? { shown, hidden } : undefined;
    },
  };
}
